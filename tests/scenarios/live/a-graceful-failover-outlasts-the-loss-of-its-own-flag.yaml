fleet: _fleet.yaml
plan: _plan.yaml
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-west-2
  - expect: {objects: {"us-east-1/*": "flag: stand-down*", "us-west-2/*": "flag: takeover*"}}
  - fault: {region: us-west-2, action: "s3:*", effect: fail, optional: true}
  - sleep: 5m
  - expect: {traffic: {shop.example.com: {served: [us-west-2], moves: 1}}}

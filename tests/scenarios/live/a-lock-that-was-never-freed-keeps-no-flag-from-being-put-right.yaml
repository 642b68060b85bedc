fleet: _fleet.yaml
plan: _plan.yaml
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - region: us-east-1
  - change: {update: {region: us-east-1, name: web, set: {desired: 2, running: 2, placementCap: 2}}}
  - samples: [{of: us-west-2/web, ago: 1h, running: 6}]
  - fault: {caller: "*close-run", origin: us-east-1, effect: deny}
  - start: drill shop
  - until: {fleet: {web: {desired: 6}}}
  - stop
  - join
  - expect: {exit: 1}
  - region: us-west-2
  - fault: {name: outage, region: us-east-1, effect: hang}
  - run: activate shop --to us-west-2 --ungraceful
  - change: {clearFaults: {name: outage}}
  - sleep: 2m
  - region: us-east-1
  - invoke: switch-traffic
  - expect: {objects: {"us-east-1/*": "flag: stand-down*"}}
  - fault: {region: us-west-2, action: "s3:*", effect: fail, optional: true}
  - sleep: 2m
  - expect: {traffic: {shop.example.com: {served: [us-west-2], moves: 1}}}

fleet: _fleet.yaml
plan:
  activate:
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-east-1 --ungraceful
  - fault: {region: us-west-2, action: "s3:PutObject", caller: "*switch-traffic", effect: fail, times: 24}
  - run: activate shop --to us-west-2 --ungraceful
  - expect: {omits: stale flag, traffic: {shop.example.com: {served: [us-west-2]}}}

fleet: _fleet.yaml
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-east-1 --ungraceful
  - fault: {region: us-east-1, action: "s3:PutObject", caller: "*", effect: fail}
  - run: activate shop --to us-west-2 --ungraceful
  - expect: {error: SwitchRefused, says: "a stale flag in us-east-1"}
  - run: restore shop --force
  - run: prepare shop --to us-west-2 --for 5m
  - sleep: 6m
  - mark
  - invoke: keep-floor
  - until: {executions: [{status: succeeded}]}
  - change: {clearFaults: {}}
  - invoke: switch-traffic
  - region: us-east-1
  - invoke: switch-traffic
  - sleep: 2m
  - expect:
      objects: {"us-west-2/*": "flag: stand-down*"}
      traffic: {shop.example.com: {served: [us-east-1], moves: 0}}

fleet:
  healthCheckDelay: 300ms
  services:
    - {name: web, region: us-east-1, desired: 4, startDelay: 0s, healthDelay: 0s}
    - {name: web, region: us-west-2, desired: 1, startDelay: 0s, healthDelay: 0s}
  hostedZones:
    - changeDelay: 100ms
      records:
        - {name: shop.example.com, region: us-east-1, failover: PRIMARY}
        - {name: shop.example.com, region: us-west-2, failover: SECONDARY}
plan:
  activate:
    - {name: scale-up, onlyIn: us-west-2, scale: {resources: [web]}}
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com, timeout: 12s}}
steps:
  - run: enable-dns-switch shop --yes
  # The checkers cannot read the flag, so the write succeeds and moves nothing.
  - change: {updateBucket: {region: us-west-2, set: {checkersGet: 403}}}
  - run: activate shop --to us-west-2 --ungraceful
  - expect: {error: StepTimedOut, says: [have not yet taken us-east-1 out, It stays set]}
  - region: us-east-1
  - mark
  - invoke: switch-traffic
  - expect: {writes: 0}

  - run: activate shop --to us-east-1 --ungraceful
  - change: {updateBucket: {region: us-west-2, set: {checkersGet: null}}}
  - fault: {region: us-east-1, action: "s3:PutObject", caller: "*", effect: fail}
  - region: us-west-2
  - run: activate shop --to us-west-2 --ungraceful
  - expect: {error: SwitchRefused, says: ["a stale flag in us-east-1", cannot be changed]}
  - run: restore shop --force
  - change: {clearFaults: {}}
  # us-west-2's flag is the later one, but its capacity is gone.
  - region: us-east-1
  - invoke: switch-traffic
  - region: us-west-2
  - invoke: switch-traffic
  - sleep: 1s
  - expect:
      objects: {"us-east-1/*": "flag: takeover*", "us-west-2/*": "flag: stand-down*"}
      traffic: {shop.example.com: {served: [us-east-1], moves: 0}}

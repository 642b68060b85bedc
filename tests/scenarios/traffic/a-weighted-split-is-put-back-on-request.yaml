fleet:
  healthCheckDelay: 300ms
  hostedZones:
    - changeDelay: 100ms
      records:
        - {name: shop.example.com, region: us-east-1, weight: 90}
        - {name: shop.example.com, region: us-west-2, weight: 10}
plan: _plan.yaml
steps:
  - run: enable-dns-switch shop
  - expect:
      exit: 1
      says: ["a fail-back too, leaves one Region alone", "--serving us-east-1,us-west-2", "to say that us-west-2 may serve"]
      omits: ['"clear"', takeover, taken over, taking over, stand-down, stand down]
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-west-2
  - region: us-east-1
  - run: activate shop --to us-east-1
  - run: enable-dns-switch shop --yes
  - expect: {says: already set up, traffic: {shop.example.com: {served: [us-east-1]}}}
  - run: enable-dns-switch shop --yes --serving us-east-1,us-west-2
  - expect: {says: traffic is split again between us-east-1 and us-west-2}
  - invoke: switch-traffic
  - sleep: 2s
  - expect: {traffic: {shop.example.com: {served: [us-east-1, us-west-2]}}}

fleet:
  healthCheckDelay: 30s
  hostedZones:
    - records:
        - {name: shop.example.com, region: us-east-1, failover: PRIMARY}
        - {name: shop.example.com, region: us-west-2, failover: SECONDARY}
plan:
  activate:
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
timeout: 10m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-west-2 --ungraceful
  - run: activate shop --to us-east-1 --ungraceful
  - sleep: 2m
  - run: activate shop --to us-east-1
  - sleep: 2m
  - expect: {traffic: {shop.example.com: {served: [us-east-1], moves: 2}}}

fleet: _fleet.yaml
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - change: {update: {region: us-east-1, name: web, set: {max: 100, desired: 100, running: 100}}}
  - invoke: sample-capacity
  - run: activate shop --to us-west-2
  - expect: {fleet: {web: {healthy: 100}}}
  - run: activate shop --to us-east-1
  - say: Nobody restores. A deployment cuts the idle Region, and a month later the load is smaller.
  - change: {update: {region: us-west-2, name: web, set: {min: 2, desired: 2}}}
  - change: {update: {region: us-east-1, name: web, set: {min: 2, desired: 20}}}
  - sleep: 5s
  - elapse: 720h
  - samples: [{of: us-east-1/web, ago: 1m, running: 20}]
  - run: activate shop --to us-west-2 --ungraceful
  - mark
  - invoke: keep-floor
  - expect: {fleet: {web: 20/20/100}, writes: 0, notices: {"*": 0}}

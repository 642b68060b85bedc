fleet: _fleet.yaml
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: drain, lambda: {}}
    - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}
timeout: 15m
steps:
  - run: enable-dns-switch shop --yes
  - run: activate shop --to us-west-2
  - hooks: {drain: pending}
  - region: us-east-1
  - fault: {caller: "*close-run", origin: us-east-1, effect: deny}
  - start: activate shop --to us-east-1
  - until: {hooks: {drain: ">= 2"}}
  - stop
  - join
  - expect: {exit: 1}
  - region: us-west-2
  - change: {update: {region: us-west-2, name: web, set: {min: 1, desired: 1}}}
  - invoke: keep-floor
  - expect: {fleet: {web: 8/8/20}}

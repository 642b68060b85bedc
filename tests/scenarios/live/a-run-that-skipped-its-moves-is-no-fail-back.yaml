fleet: _fleet.yaml
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: promote, lambda: {}}
    - {name: point, lambda: {}}
timeout: 15m
steps:
  - run: activate shop --to us-west-2
  - run: activate shop --to us-east-1 --skip-steps promote,point
  - invoke: sample-capacity
  - change: {update: {region: us-west-2, name: web, set: {min: 1, desired: 1}}}
  - invoke: keep-floor
  - expect: {fleet: {web: 8/8/20}}
  - run: restore shop
  - expect: {error: RestoreRefused, fleet: {web: 8/8/20}}

  - run: activate shop --to us-east-1
  - run: restore shop
  - expect: {fleet: {web: 1/1/20}}

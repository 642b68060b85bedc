fleet:
  services:
    - {name: web, region: us-east-1, desired: 8}
    - {name: web, region: us-west-2, min: 2, desired: 2, max: 10}
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: move, lambda: {}}
hooks: {move: [slow, ok]}
timeout: 10m
steps:
  - start: activate shop --to us-west-2
  - until: {hooks: {move: 1}}
  - sleep: 165s
  - run: resume shop
  - run: activate shop --to us-east-1
  - sleep: 1m
  - run: restore shop
  - expect: {error: RestoreRefused, fleet: {web: {desired: 8}}}

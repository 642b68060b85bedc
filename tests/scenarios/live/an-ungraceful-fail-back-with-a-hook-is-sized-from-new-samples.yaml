fleet:
  services:
    - {name: web, region: us-east-1, desired: 8}
    - {name: web, region: us-west-2, min: 2, desired: 2, max: 10}
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: move, lambda: {}}
steps:
  - run: activate shop --to us-west-2
  - change: {update: {region: us-east-1, name: web, set: {desired: 1}}}
  - run: activate shop --to us-east-1 --ungraceful
  - expect: {fleet: {us-east-1/web: {healthy: 8}}}

fleet: _fleet.yaml
plan:
  activate:
    - {name: scale-up, scale: {timeout: 2m, resources: [web]}}
    - {name: verify, lambda: {timeout: 10m}}
hooks: {verify: slow}
timeout: 15m
steps:
  - start: activate shop --to us-west-2
  - until: {hooks: {verify: 1}}
  - change: {update: {region: us-west-2, name: web, set: {running: 3, placementCap: 3}}}
  - join
  - expect: {error: StepTimedOut, resources: {web: "3 of 8"}}
  - change: {update: {region: us-west-2, name: web, set: {placementCap: null}}}
  - run: resume shop
  - expect: {fleet: {web: {healthy: 8}}, hooks: {verify: 1}}

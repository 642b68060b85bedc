fleet:
  services:
    - {name: web, region: us-east-1, desired: 8}
    - {name: web, region: us-west-2, min: 2, desired: 2, max: 10}
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: move, lambda: {}}
    - {name: verify, onlyIn: us-west-2, lambda: {}}
hooks: {verify: failed}
steps:
  - run: activate shop --to us-east-1
  - run: activate shop --to us-west-2
  - expect: {error: HookFailed}
  - run: restore shop --keep-counts
  - run: restore shop
  - run: status shop
  - expect: {says: "Live: us-east-1 and us-west-2"}

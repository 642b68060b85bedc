fleet:
  services:
    - {name: web, region: us-east-1, desired: 8}
    - {name: web, region: us-west-2, min: 2, desired: 2, max: 10}
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: promote, lambda: {}}
    - {name: move, lambda: {ungraceful: skip}}
steps:
  - run: activate shop --to us-west-2
  - say: The plan itself skips the last hook.
  - run: activate shop --to us-east-1 --ungraceful
  - run: restore shop
  - expect: {error: RestoreRefused, fleet: {web: {desired: 8}}}

  - say: The hook fails, and a person skips it.
  - hooks: {move: failed}
  - region: us-east-1
  - run: activate shop --to us-east-1
  - expect: {error: HookFailed}
  - run: resume shop --skip-steps move
  - region: us-west-2
  - run: restore shop
  - expect: {error: RestoreRefused, fleet: {web: {desired: 8}}}

  - hooks: {move: ok}
  - run: activate shop --to us-east-1
  - run: restore shop
  - expect: {fleet: {web: unchanged}}

# The first read of an execution hangs, so it opens only after a later failover has ended.
fleet:
  services:
    - {name: web, region: us-east-1, desired: 8}
    - {name: web, region: us-west-2, min: 2, desired: 2, max: 10}
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - {name: move, lambda: {}}
hooks: {move: [failed, ok]}
steps:
  # Its skip was meant for no run that came later.
  - fault: {caller: switchyard-open-run, effect: hang, times: 1}
  - start: {plan: shop, action: resume, skipSteps: [move]}
  - sleep: 200ms
  - run: activate shop --to us-west-2
  - expect: {error: HookFailed}
  - join
  - expect: {error: Superseded, says: started after this one}

  - fault: {caller: switchyard-open-run, effect: hang, times: 1}
  - start: {plan: shop, action: restore, force: true}
  - sleep: 200ms
  - run: resume shop
  - join
  - expect: {error: Superseded, fleet: {web: {desired: 8}}}

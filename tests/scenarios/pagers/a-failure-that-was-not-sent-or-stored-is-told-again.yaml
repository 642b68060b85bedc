fleet: ../runs/_fleet.yaml
plan:
  activate: [{name: promote, lambda: {}}]
steps:
  - say: The table refuses the problem. Without its record, nothing would clear the page.
  - &break {hooks: {promote: failed}}
  - fault: {caller: "*close-run", action: "dynamodb:PutItem", resource: problem, effect: deny, times: 1}
  - &activate {run: activate shop --to us-west-2}
  - &fails {expect: {error: HookFailed}}
  - &settle {sleep: 10s}
  - expect: {notices: {"event=failed*/shop/activate/us-west-2": 2}}
  - hooks: {promote: ok}
  - run: resume shop
  - invoke: route-event
  - until: {notices: {"event=cleared*/shop/activate/us-west-2": 1}}

  - say: SNS refuses the notice, so no page would open.
  - mark
  - *break
  - fault: {caller: "*close-run", action: "sns:Publish", effect: deny, times: 1}
  - *activate
  - *fails
  - *settle
  - expect: {notices: {"event=failed*/shop/activate/us-west-2": 1}}

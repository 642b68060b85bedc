fleet: _fleet.yaml
plan:
  activate:
    - {name: confirm, approval: {}}
    - {name: promote, needs: [], lambda: {}}
files:
  changed.yaml: {activate: [{name: promote, lambda: {}}]}
steps:
  - start: activate shop --to us-west-2
  - until: {notices: {needs approval: 1}}
  - run: remove shop
  - expect: {exit: 1, says: "is going in us-west-2*cancel shop"}
  - run: apply changed.yaml
  - expect: {says: "is going, and keeps the plan that it began with"}
  - run: approve shop
  - join

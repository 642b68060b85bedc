fleet: _fleet.yaml
plan:
  activate:
    - {name: promote, lambda: {}}
    - {name: scale-up, scale: {resources: [checkout]}}
    - {name: confirm, onlyIn: us-west-2, approval: {}}
steps:
  - say: A second start is refused without a page, and a refused restore leaves the failover to be resumed.
  - start: activate shop --to us-west-2
  - until: {notices: {needs approval: 1}}
  - run: activate shop --to us-west-2
  - expect: {error: RunInProgress, notices: {RunInProgress: 0}}
  - run: decline shop
  - join
  - expect: {error: Declined}
  - run: restore shop
  - expect: {error: RestoreRefused}
  - start: resume shop
  - until: {notices: {needs approval: 2}}
  - expect: {hooks: {promote: 1}}

  - say: A fail-back promotes the other database, so this run's own promotion no longer stands.
  - run: activate shop --to us-east-1 --force
  - join
  - expect: {error: Superseded}
  - run: resume shop
  - expect: {error: Superseded, says: "cannot be resumed*switchyard activate shop --to us-west-2", hooks: {promote: 2}}

  - say: It has moved nothing since, so the load has left.
  - run: restore shop
  - expect: {fleet: {checkout: unchanged}}

fleet: _with-a-scheduler.yaml
plan:
  - {name: billing, activate: [{name: workers, exclusive: {allowOverlap: true, resources: [scheduler]}}]}
  - {name: search, activate: [{name: workers, exclusive: {allowOverlap: true, resources: [web]}}]}
  - {name: company, activate: [{name: billing, plan: billing}, {name: search, needs: [], plan: search}]}
steps:
  - fault: {region: us-east-1, effect: hang}
  - run: activate company --to us-west-2 --dry-run
  - expect:
      exit: 1
      says:
        - "risk overlap, run the command given for billing/workers"
        - switchyard activate company --to us-west-2 --dry-run --skip-steps search/workers
      omits: "--ungraceful*--ungraceful"

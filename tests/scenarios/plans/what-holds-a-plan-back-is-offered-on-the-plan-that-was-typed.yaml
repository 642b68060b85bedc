fleet: _fleet.yaml
plan:
  - name: core
    activate:
      - {name: scale-up, scale: {timeout: 2m, resources: [auth]}}
      - name: orders-db
        database:
          globalCluster: orders
          arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
          allowDataLoss: true
  - _storefront.yaml
  - _billing.yaml
  - _company.yaml
timeout: 10m
steps:
  - run: enable-dns-switch storefront billing --yes
  - change: {update: {region: us-west-2, name: auth, set: {placementCap: 4}}}
  - fault: {region: us-east-1, effect: hang}

  - say: The command that works is listed first, and a cause that several steps share is given once.
  - run: activate company --to us-west-2
  - expect:
      error: SwitchRefused
      says: "storefront, billing: this run moved nothing*has not been replicated, run `switchyard resume company --ungraceful*If the cause has passed"

  - say: The board names the service that is stuck, and offers to go on with it.
  - start: {plan: company, action: resume, mode: ungraceful}
  - sleep: 100s
  - run: status
  - expect:
      says: ["core/scale-up: 0 of 1 resources ready; auth: 4 of 6", "switchyard resume company --accept core/auth=4"]
      omits: [resume core, resume storefront, "core/scale-up*core/scale-up"]
  - run: status company
  - expect: {omits: "company in us-west-2*Nothing is raised*billing in us-west-2*core in us-west-2"}

  - say: So does the end of the run, once that step has run out of time.
  - join
  - expect:
      error: StepTimedOut
      says: ["plan core failed: auth", "with core/auth at 4 of 6, run `switchyard resume company --accept core/auth=4"]
  - run: status
  - expect: {says: switchyard resume company --accept core/auth=4, omits: [resume core, resume storefront]}
  - run: resume company --accept core/auth=4
  - expect: {traffic: {shop.example.com: {served: [us-west-2]}}}
  - until: {notices: {"activate company succeeded short*Once us-east-1 answers, to end the incident": 1}}

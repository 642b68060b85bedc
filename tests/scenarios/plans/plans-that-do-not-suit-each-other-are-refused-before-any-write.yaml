fleet:
  services:
    - {name: web, region: us-east-1, desired: 12}
    - {name: web, region: us-west-2, desired: 0, launch: fargate}
    - {name: api, region: us-east-1, desired: 12}
    - {name: api, region: us-west-2, desired: 0, launch: fargate}
    - {name: forgotten, region: us-west-2}
  quotas: [{region: us-west-2, code: L-3032A538, value: 5}]
plan:
  - {name: shop, activate: [{name: up, scale: {resources: [web]}}, {name: next, plan: api}]}
files:
  api.yaml: &api {name: api, activate: [&up {name: up, scale: {resources: [api]}}]}
  circle.yaml: {name: api, activate: [*up, {name: back, plan: shop}]}
  active.yaml: {name: api, activate: [*up], deactivate: [*up]}
steps:
  - mark
  - run: activate shop --to us-west-2
  - expect: {error: InvalidInput, says: &missing "plan shop runs plan api, which is not applied here", writes: 0}
  - run: check shop --all
  - expect: {exit: 1, says: *missing}
  - run: validate shop.yaml circle.yaml
  - expect: {exit: 2, says: &circle in a circle}
  - run: apply circle.yaml
  - run: drill shop
  - expect: {error: InvalidInput, says: *circle, writes: 0}
  - run: apply active.yaml
  - run: check --all
  - expect: {exit: 1, says: only one of them has `deactivate` steps}

  - say: Each fits by itself.
  - run: apply api.yaml
  - run: check api
  - run: check shop --all
  - expect: {exit: 1, says: ["FAIL*fit-together*a failover of *together needs", "ok*unplanned*forgotten"]}
  - run: check shop
  - expect: {exit: 1, says: fit-together, omits: shop/Fargate}

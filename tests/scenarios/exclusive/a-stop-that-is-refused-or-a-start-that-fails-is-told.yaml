fleet: _fleet.yaml
plan: _plan.yaml
files:
  batch.yaml: {name: batch, activate: [{name: up, scale: {resources: [scheduler]}}]}
timeout: 5m
steps:
  # Nothing is stopped for a side that could never start.
  - change: {update: {region: us-west-2, name: nightly, set: {managedBy: schemas.amazonaws.com}}}
  - change: {update: {region: us-west-2, name: orders, set: {missing: true}}}
  - change: {update: {region: us-west-2, name: scheduler, set: {max: 4, imageGone: repository}}}
  - change: {update: {region: us-east-1, name: nightly, set: {allManagementEvents: true}}}
  - run: check shop --all
  - expect: {exit: 1, says: ["FAIL  work*nightly in us-west-2*managed by", "FAIL  work*orders in us-west-2*missing", "FAIL  images*scheduler"]}
  - run: activate shop --to us-west-2 --skip-steps scale-up
  - expect: {error: SwitchRefused, says: "orders cannot be started in us-west-2", writes: 0}
  - change: {update: {region: us-west-2, name: nightly, set: {managedBy: null}}}
  - change: {update: {region: us-west-2, name: orders, set: {missing: false}}}
  - change: {update: {region: us-west-2, name: scheduler, set: {imageGone: null, deploymentFailed: true}}}
  - run: resume shop
  - expect: {error: SwitchRefused, says: "scheduler cannot be started in us-west-2: its last deployment has failed", writes: 0}
  - change: {update: {region: us-west-2, name: scheduler, set: {deploymentFailed: false}}}
  - run: check shop --all
  - expect: {says: ["warn  work*autoscaling may start one", "warn  work*CloudTrail"]}

  - fault: {action: "events:EnableRule", effect: deny}
  - run: resume shop --skip-resources scheduler --skip-resources orders
  - expect: {error: SwitchRefused, says: "nightly may run in neither Region"}
  - run: check shop --all
  - expect: {exit: 1, says: "FAIL  together*nightly runs in neither Region"}
  - run: status shop
  - expect: {says: ["APART: nightly runs in neither Region", "together in us-west-2: switchyard activate shop --to us-west-2"]}
  - change: {clearFaults: {}}

  # With consent, a stop that AWS refuses does not hold the recovery up.
  - fault: {action: "lambda:UpdateEventSourceMapping", region: us-east-1, effect: deny}
  - run: activate shop --to us-west-2 --ungraceful
  - expect:
      says: "may also run in us-east-1 until Switchyard can stop it there: orders"
      work: {orders: {overlapped: true}, scheduler: {runsIn: [us-west-2], overlapped: false}}

  - run: validate shop.yaml batch.yaml
  - expect: {exit: 2, says: "scheduler is exclusive in plan shop, but plan batch has it in a scale step"}
  - run: apply batch.yaml
  - run: check shop --all
  - expect: {exit: 1, says: "FAIL  work*plan batch also raises scheduler"}

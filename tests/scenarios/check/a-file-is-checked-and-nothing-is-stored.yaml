fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 12}
    - {name: checkout, region: us-west-2, desired: 3, min: 2, max: 10}
  loadBalancers: [{name: edge, region: us-west-2, zonalShift: false}]
  routingClusters: [{controls: [{name: east, enabled: true}, {name: west}]}]
files:
  typo.yaml:
    activate:
      - name: move
        routingControls:
          us-west-2:
            turnOn: [&west "arn:aws:route53-recovery-control::111122223333:controlpanel/main/routingcontrol/wset"]
            turnOff: [&east "arn:aws:route53-recovery-control::111122223333:controlpanel/main/routingcontrol/east"]
          us-east-1: {turnOn: [*east], turnOff: [*west]}
  first.yaml:
    activate: [{name: scale-up, scale: {resources: [checkout]}}]
  second.yaml:
    activate: [{name: scale-up, scale: {resources: [checkout]}}]
    zonal: {resources: [edge]}
steps:
  - say: No plan is applied, so there are no samples and no zones.
  - run: check first.yaml --all
  - expect:
      says:
        - "skip*samples*checkout*not sampled yet, so its target of 12 comes from what can be read now"
        - "ok    maximum*checkout*needs 12, and would lift its maximum of 10"
        - For runs in us-east-1, check again
        - Check passed
  - run: check first.yaml --strict
  - expect: {json: {status: succeeded, counts: {fail: 0, warn: 0}}}
  - run: check second.yaml --all
  - expect: {exit: 1, says: ["FAIL*opt-in*edge", "Check failed: 1 fail"]}
  - run: check first.yaml --region eu-west-1 --all
  - expect: {exit: 2, says: "does not run in eu-west-1; add --region us-east-1 or us-west-2"}
  - run: snapshot second.yaml
  - expect:
      json: {services: [{desired: 12}, {min: 2, desired: 3, max: 10}], loadBalancers: {arn: "*/edge/*", zonalShift: false}}
      writes: 0
      calls: [{action: "dynamodb:*", write: true, count: 0}, {action: "sns:Publish", count: 0}]
  - run: show shop
  - expect: {exit: 1, error: PlanNotFound}

  - say: A change to an applied plan is sized from its samples, and the old copy in the other Region is no fault.
  - run: apply second.yaml
  - samples: [{of: us-east-1/checkout, ago: 3h, running: 40}, {of: us-east-1/checkout, ago: 1m, running: 12}]
  - run: check first.yaml --all
  - expect: {says: ["needs 40, and would lift", Check passed], omits: not sampled yet}
  - run: check first.yaml --strict
  - expect: {exit: 1, json: {status: failed, counts: {fail: 0, warn: 1}, findings: {level: warn, check: samples}}}
  - run: check frist.yaml --all
  - expect: {exit: 2, says: frist.yaml}
  - run: show shop
  - expect: {says: ["name: shop", "zonal:*loadbalancer/app/edge/"]}

  - say: A sampler that has stopped is a fault for a file too.
  - samples: [{of: us-east-1/checkout, ago: 3h, running: 12}]
  - run: check first.yaml --all
  - expect: {exit: 1, says: "FAIL*samples*the last sample is 3h old"}

  - say: A routing control that no applied plan names is looked up.
  - run: check typo.yaml --all
  - expect: {exit: 1, says: "FAIL*routing-controls*wset"}

  - say: A snapshot does not guess.
  - fault: {action: "application-autoscaling:DescribeScalableTargets", effect: deny}
  - run: snapshot first.yaml
  - expect: {exit: 1, says: "no snapshot of us-east-1*cannot read*service/shop/checkout"}

fleet: _fleet.yaml
plan:
  recoveryTimeObjective: 15m
  activate:
    - {name: scale-up, scale: {resources: [checkout]}}
    - {name: confirm, approval: {}}
  zonal: {resources: [shop-alb]}
steps:
  - run: status --all
  - expect: {says: [shop in us-west-2, It has had no run, Nothing is raised or shifted]}
  - run: runs shpo
  - expect: {says: No runs of plan "shpo" in us-west-2}
  - run: report shop
  - expect: {exit: 1, says: [no run named "shop", switchyard runs --region us-west-2]}
  # DynamoDB expires items one by one, so a dry run's name can outlast its record.
  - item: {kind: preview-name, key: expired, body: '{"id": "expired", "started": "2026-01-01T00:00:00Z", "dry": true}'}
  - run: report expired
  - expect: {exit: 1, says: no run named "expired"}

  - start: "activate shop --to us-west-2 --comment 'INC-42 <script>alert(1)</script>\u202e'"
  - until: {notices: {needs approval: 1}}
  - run: status shop
  - expect:
      json:
        region: us-west-2
        plans:
          - latestRun: {status: running, approveWith: {plan: shop, action: approve, approval: confirm-*}}
            holds: [{name: checkout, action: activate, level: 12, original: {desired: 3}}]
  - run: remove shop --region us-east-1
  - expect: {exit: 1, says: ["nothing was removed", "is going in us-west-2*switchyard cancel shop --region us-west-2"]}
  - run: {plan: shop, action: approve}
  - join
  - run: report shop --all
  - expect:
      says:
        - activate shop --to us-west-2 succeeded
        - within the objective*15m
        - INC-42
        - "checkout*2/3/10 -> 12/12/30"
        - "RegisterScalableTarget*minimum 2,*maximum 10*->*minimum 12,*maximum 30"
        - approved by execution
  - run: report shop --html
  - expect:
      says: ["INC-42 &lt;script&gt;alert(1)&lt;/script&gt;", <svg, within the objective of 15m, RegisterScalableTarget]
      omits: [<script, src=, href=, "\u202e"]
  - run: report shop
  - expect:
      status: succeeded
      json: {error: null, cause: null, objectiveSeconds: 900, steps: [{name: scale-up}, {name: confirm, state: ready}]}
      resources: {checkout: {target: 12, healthy: 12, before: {desired: 3}, after: {desired: 12}, writes: {call: RegisterScalableTarget}}}

  - run: {plan: shop, action: shift, awayFrom: us-west-2a}
  - run: status shop
  - expect:
      says:
        - "raised*checkout*to 12 by activate, from 2/3/10"
        - "shifted*shop-alb*away from usw2-az4"
        - "To undo the shift, once the zone is well: switchyard unshift shop --region us-west-2"
        - "Once us-east-1 is well, to move there: switchyard activate shop --to us-east-1 --region us-east-1"
        - "To end the incident, with the load in us-west-2: switchyard restore shop --everywhere --region us-west-2"
  - run: remove shop
  - expect: {exit: 1, says: "holds on capacity (1) and shifts (1)"}
  - run: {plan: shop, action: restore, force: true}
  - run: remove shop
  - expect: {exit: 1, status: failed, says: "shifts (1). To undo the shift, once the zone is well, run `switchyard unshift shop --region us-west-2`"}
  - run: {plan: shop, action: unshift}
  - run: remove shop
  - expect: {json: {status: succeeded, regions: [us-east-1, us-west-2]}, fleet: {"*/*": unchanged}}

  - say: The plan is gone from both Regions, and its runs stay.
  - run: status --region us-east-1
  - expect: {says: No plan is applied in us-east-1}
  - run: drill shop
  - expect: {exit: 1, error: PlanNotFound}
  - run: runs shop --limit 2
  - expect: {json: [{input: {action: unshift}, status: succeeded, error: null}, {input: {action: restore}}]}
  - run: runs
  - expect: {says: "unshift shop*restore shop*shift shop --away-from us-west-2a*cli-activate-*succeeded in"}

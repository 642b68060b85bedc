fleet: _fleet.yaml
plan: [_core.yaml, _shop.yaml]
timeout: 10m
steps:
  - run: enable-dns-switch shop --yes
  - run: drill shop
  - run: drill core --region us-east-1
  - sleep: 1h
  - change: {update: {region: us-west-2, name: checkout, set: {placementCap: 4}}}
  - fault: {region: us-east-1, effect: hang}
  - alarm: {east-canary: ALARM}
  - until: {notices: {needs approval: 1}}
  - sleep: 15s
  - as: role/incident-lead/ana
  - run: approve shop --comment 'East is gone <script>alert(1)</script>'
  - until: {notices: {activate shop failed: 1}}
  - run: report shop
  - expect:
      json:
        summary:
          headline: "The recovery did not finish*"
          customersMoved: null
          withinObjective: null
          dataAtRisk: [{step: core/orders-db, lag: 9s}]
  - as: user/olga
  - run: resume shop --accept checkout=4

  - say: The time counts from the alarm, and a silent Region is named.
  - run: report shop
  - expect:
      within: 5s
      json:
        status: succeeded
        earlier: [{error: StepTimedOut}]
        children: [{input: {plan: core}}]
        summary:
          headline: Customers were moved *m* after the alarm, * over the objective of 2m.
          seconds: ">= 135"
          withinObjective: false
          notRead: [Runs in us-east-1 may be missing*]
  - run: runs shop --limit 2
  - expect: {says: "warn*resumed, and succeeded after *m* in all, short of its target", omits: [FAIL, failed]}
  - run: runs shop --limit 2
  - expect: {json: [{resumedBy: null}, {resumedBy: cli-resume-*, status: failed}]}
  - run: report --since 90d
  - expect:
      exit: 1
      json:
        regions: [us-west-2]
        notRead: [us-east-1 could not be read*]
        plans:
          - {plan: core, region: us-east-1, drills: null, failovers: null}
          - {plan: core, region: us-west-2, drills: {all: 1}, failovers: {all: 1}}
          - {plan: shop, region: us-east-1, drills: null}
          - {plan: shop, region: us-west-2, failovers: {all: 1, succeeded: 1}}

  - say: After the fail-back and the restore, each Region still tells of its own failover, and names the other's.
  - change: {clearFaults: {}}
  - alarm: {east-canary: OK}
  - until: {databases: {orders: {inSync: true}}}
  - sleep: 20m
  - run: activate shop --to us-east-1
  - run: restore shop --everywhere
  - run: report core
  - expect: {json: {input: {action: activate, to: us-west-2}, summary: {dataAtRisk: [{step: orders-db}], notRead: []}}}
  - run: report core
  - expect: {says: "nobody in this plan; plan shop ran it"}
  - run: report shop --html
  - expect:
      says:
        - "Customers were moved*Data at risk*core/orders-db: about 9s of writes*look for them in*snapshot*Approved by*incident-lead/ana*(verified*by*AWS)"
        - "After this*activate shop --to us-east-1*Timeline"
        - "Timeline*&lt;script&gt;*failover sent*The run failed*Resumed by olga*Customers were moved to us-west-2*Detail"
        - "Timeline*In us-east-1, activate shop*In us-west-2, restore shop*Detail*<details>"
      omits: [<script, src=, href=, shop --to us-west-2 succeeded in, "<details open"]
  - run: report shop --region us-east-1 --html
  - expect:
      says:
        - "after the start*none: core/orders-db was switched over*nobody: it asked for no approval"
        - "Before this*activate shop --to us-west-2*about 9s of writes*switchyard report cli-resume-* --region us-west-2"

  - say: One document has both Regions, and a plan that another ran is told once.
  - run: report --since 90d
  - expect:
      json:
        notRead: []
        expiredBefore: null
        failovers: [{region: us-east-1, input: {plan: shop}}, {region: us-west-2, earlier: 1, children: 1}]
        drills: [{region: us-east-1, input: {plan: core}}, {region: us-west-2, input: {plan: shop}}]
  - run: report --since 90d --html
  - expect:
      says: ["2 failovers and 2 drills in us-west-2 and us-east-1", "1 missed the objective, 1 put data at risk", "&lt;script&gt;"]
      omits: [<script, src=, href=, Incomplete]
  - run: report core --since 90d
  - expect: {json: {plans: 2, failovers: [{input: {plan: core}}, {input: {plan: core}}]}}

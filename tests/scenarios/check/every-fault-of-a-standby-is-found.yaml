fleet:
  services:
    - {name: app, count: 14, region: us-east-1, desired: 24}
    - {name: app-1, region: us-west-2, status: MISSING}
    - {name: app-2, region: us-west-2, daemon: true}
    - {name: app-3, region: us-west-2, min: 2, max: 10}
    - {name: app-4, region: us-west-2, min: 2, max: 10}
    - {name: app-5, region: us-west-2, min: 2, max: 40, scheduledActions: [{name: night, max: 4}, {name: day, min: 30}]}
    - {name: app-6, region: us-west-2, targetGroups: [{state: unused}]}
    - {name: app-7, region: us-west-2, targetGroups: [{state: unhealthy, strangers: 5}]}
    - {name: app-8, region: us-west-2, image: "111122223333.dkr.ecr.us-east-1.amazonaws.com/app:1"}
    - {name: app-9, region: us-west-2, secrets: ["arn:aws:secretsmanager:us-east-1:111122223333:secret:db"]}
    - {name: app-10, region: us-west-2, launch: spot}
    - {name: app-11, region: us-west-2, desired: 0}
    - {name: app-12, region: us-west-2, status: INACTIVE}
    - {name: app-13, region: us-west-2}
    - {name: app-14, region: us-west-2, min: 2, max: 40, scheduledActions: [{name: night, min: 1}, {name: done, min: 25, after: 0s}]}
    - {name: orphan, region: us-east-1, status: MISSING}
    - {name: orphan, region: us-west-2}
    - {name: dark, region: us-east-1, cluster: dark, metrics: false}
    - {name: dark, region: us-west-2}
    - {name: abroad, region: us-east-1, account: "444455556666"}
    - {name: abroad, region: us-west-2, account: "444455556666"}
  groups:
    - {name: render, region: us-east-1, desired: 6, metrics: false}
    - {name: render, region: us-west-2, launch: spot, suspended: [Launch], scheduledActions: [{name: dusk, min: 1}]}
plan:
  accounts: {"444455556666": {role: "arn:aws:iam::444455556666:role/switchyard"}}
  activate:
    - name: scale-up
      scale:
        resources:
          - app-1
          - app-2
          - {name: app-3, raiseMaximum: false}
          - app-4
          - app-5
          - app-6
          - app-7
          - app-8
          - app-9
          - app-10
          - app-11
          - {name: app-12, optional: true}
          - app-13
          - app-14
          - orphan
          - abroad
          - {name: dark, capacityMonitoringApproach: containerInsightsMaxInLast24Hours}
          - {name: render, capacityMonitoringApproach: autoscalingMaxInLast24Hours, minimumTarget: 6}
    - {name: promote, lambda: {}}
  triggers: [{when: [east-canary], unless: [west-canary], run: {action: activate, to: us-west-2}}]
hooks: {promote: missing}
alarms: {east-canary: MISSING, west-canary: INSUFFICIENT_DATA}
steps:
  - samples: [{of: us-east-1/app-13, ago: 2h, running: 24}]
  - run: check shop
  - expect: {exit: 1, status: failed, writes: 0}
  - expect: {json: {findings: {level: fail, check: resource, subject: app-1, message: "*MISSING", fix: "restore*"}}}
  - expect: {json: {findings: {level: fail, check: resource, subject: app-2, message: "*DAEMON*"}}}
  - expect: {json: {findings: {level: fail, check: maximum, subject: app-3, message: "a failover needs 24 but can have 10*"}}}
  - expect: {json: {findings: {level: ok, check: maximum, subject: app-4, message: "*its maximum of 10"}}}
  - expect: {json: {findings: {level: warn, check: schedule, subject: app-5, message: "*suspend*their 30, not for 24"}}}
  - expect: {json: {findings: {level: fail, check: listener, subject: app-6}}}
  - expect: {json: {findings: {level: fail, check: health, subject: app-7, message: "0 of 2 healthy*"}}}
  - expect: {json: {findings: {level: fail, check: images, subject: app-8, message: "*ecr.us-east-1*"}}}
  - expect: {json: {findings: {level: fail, check: images, subject: app-9, message: "*secret:db"}}}
  - expect: {json: {findings: {level: warn, check: spot, subject: app-10}}}
  - expect: {json: {findings: {level: skip, check: health, subject: app-11, fix: "*drill shop*"}}}
  - expect: {json: {findings: {level: warn, check: resource, subject: app-12, message: "*INACTIVE (optional)"}}}
  - expect: {json: {findings: {level: fail, check: samples, subject: app-13, message: "the last sample is 2h old*"}}}
  - expect: {json: {findings: {level: warn, check: samples, subject: app-14, message: "samples cover * of 24 hours*"}}}
  - expect: {json: {findings: {level: fail, check: samples, subject: orphan, message: "there is no sample*"}}}
  - expect: {json: {findings: {level: fail, check: source, subject: orphan, message: "*us-east-1*MISSING"}}}
  - expect: {json: {findings: {level: fail, check: metrics, subject: dark, message: "Container Insights is off*"}}}
  - expect: {json: {findings: {level: fail, check: metrics, subject: render}}}
  - expect: {json: {findings: {level: warn, check: samples, subject: render, message: "samples cover * of 24 hours*"}}}
  - expect: {json: {findings: {level: warn, check: spot, subject: render}}}
  - expect: {json: {findings: {level: fail, check: processes, subject: render, message: "suspended: Launch*"}}}
  - expect: {json: {findings: {level: fail, check: role, subject: "444455556666", message: "cannot assume*"}}}
  - expect: {json: {findings: {level: skip, check: resource, subject: abroad}}}
  - expect: {json: {findings: {level: fail, check: hook, subject: promote, message: "*does not exist"}}}
  - expect: {json: {findings: {level: fail, check: alarm, subject: east-canary}}}
  - expect: {json: {findings: {level: warn, check: alarm, subject: west-canary, message: "*holds its trigger back"}}}
  - expect: {omits: their 25, calls: [{action: "sts:AssumeRole", count: 1}]}
  - run: check shop --all
  - expect: {exit: 1, says: "FAIL*warn*skip*ok*Check failed"}
  - run: check shop
  - expect: {exit: 1, says: "FAIL*warn*Likewise*more*Check failed*--all", omits: ["\nok  ", "\nskip  "]}

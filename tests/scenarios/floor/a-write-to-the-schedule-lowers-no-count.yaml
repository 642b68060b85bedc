# For a service, the call that suspends or resumes scheduled actions also pulls the count under the maximum.
fleet:
  services:
    - {name: checkout, region: us-east-1, desired: 12}
    - {name: checkout, region: us-west-2, min: 2, desired: 2, max: 20, scheduledActions: [{name: night, min: 1}]}
plan:
  activate: [{name: scale-up, scale: {resources: [checkout]}}]
steps:
  - run: activate shop --to us-west-2

  # The check sees the cut of the count, but not yet that of the maximum.
  - change: {update: {region: us-west-2, name: checkout, set: {suspended: []}}}
  - change: {update: {region: us-west-2, name: checkout, set: {min: 2, desired: 2, max: 8}}}
  - fault: {caller: "*keep-floor", action: "*:DescribeScalableTargets", effect: stale, times: 1}
  - invoke: keep-floor
  - expect: {fleet: {checkout: {capacity: 2/12/8, suspended: []}}}
  - invoke: keep-floor
  - expect: {fleet: {checkout: {capacity: 12/12/12, suspended: [ScheduledActions]}}}

  # The release does not yet see a count that someone has set above the maximum.
  - change: {update: {region: us-west-2, name: checkout, set: {min: 2}}}
  - change: {update: {region: us-west-2, name: checkout, set: {desired: 25}}}
  - fault: {caller: "*restore-capacity", action: "ecs:DescribeServices", effect: stale, times: 1}
  - run: restore shop --keep-counts
  - expect: {fleet: {checkout: {desired: 25, suspended: []}}}

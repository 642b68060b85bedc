fleet:
  clusters: [{region: us-west-2, resourceQuotas: [{pods: 6}]}]
  workloads:
    - {name: left-alone, region: us-west-2}
    - {name: annotated, region: us-west-2}
    - {name: annotated-set, region: us-west-2, kind: statefulset}
timeout: 2m
steps:
  - change: {update: {region: us-west-2, name: "*", set: {desired: 3}}}
  # A real controller tries after about 41 s, and next after 82 s.
  - sleep: 50s
  - change: {updateCluster: {region: us-west-2, set: {resourceQuotas: []}}}
  - sleep: 2s
  - change: {update: {region: us-west-2, name: "annotated*", set: {annotations: {retry: "1"}}}}
  - until: {fleet: {annotated*: {running: 3}}}
  - expect: {fleet: {left-alone: {running: 2}}}
  - until: {fleet: {left-alone: {healthy: 3}}}

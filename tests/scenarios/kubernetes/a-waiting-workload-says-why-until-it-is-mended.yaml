fleet:
  clusters:
    - region: us-west-2
      resourceQuotas: [{namespace: few, pods: 4}, {namespace: small, cpu: 1500}]
  workloads:
    - {name: limited, region: us-east-1, namespace: few, desired: 6}
    - {name: limited, region: us-west-2, namespace: few}
    - {name: limited-set, region: us-east-1, namespace: small, kind: statefulset, desired: 6}
    - {name: limited-set, region: us-west-2, namespace: small, kind: statefulset, cpu: 500}
    - {name: full, region: us-east-1, desired: 6}
    - {name: full, region: us-west-2, placementCap: 3}
    - {name: no-image, region: us-east-1, desired: 6}
    - {name: no-image, region: us-west-2, imageGone: repository}
    - {name: crashing, region: us-east-1, kind: statefulset, desired: 6}
    - {name: crashing, region: us-west-2, kind: statefulset, failingStarts: true}
    - {name: sick, region: us-east-1, desired: 6}
    - {name: sick, region: us-west-2, targetGroups: [{state: unhealthy}]}
plan:
  activate: [{name: scale-up, scale: {resources: [limited*, full, no-image, crashing, sick]}}]
steps:
  - run: check shop
  - expect:
      exit: 1
      says:
        - "needs 4 more pods of quota few/compute for limited, and 2 of 4 are free"
        - "needs 2 more requests.cpu of quota small/compute for limited-set"
        - "no-image*ECR no longer has what new pods would pull"
  - start: activate shop --to us-west-2
  - until:
      says:
        - "limited: 4 of 6*exceeded quota: compute, requested: pods=1*kubectl -n few annotate --overwrite deployment/limited retry="
        - "limited-set: 3 of 6*exceeded quota: compute, requested: requests.cpu=500m*annotate --overwrite statefulset/limited-set retry=$RANDOM"
        - "full: 3 of 6*Insufficient cpu"
        - "no-image: 2 of 6*ImagePullBackOff"
        - "crashing: 2 of 6*CrashLoopBackOff"
        - "sick: 0 of 6 healthy in target group sick"
  - change: {updateCluster: {region: us-west-2, set: {resourceQuotas: []}}}
  # Without this, a controller that has been refused often may not try again for minutes.
  - change: {update: {region: us-west-2, name: "limited*", set: {annotations: {retry: "1"}}}}
  - change:
      update:
        region: us-west-2
        name: "*"
        set: {placementCap: null, failingStarts: false, imageGone: null, targetGroups: [{}]}
  - join
  - expect: {fleet: {limited*: {healthy: 6}, full: {healthy: 6}, no-image: {healthy: 6}, crashing: {healthy: 6}}}

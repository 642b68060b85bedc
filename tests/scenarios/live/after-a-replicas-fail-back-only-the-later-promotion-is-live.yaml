fleet:
  services:
    - {name: web, region: us-east-1, min: 2, desired: 8, max: 20}
    - {name: web, region: us-west-2, min: 1, desired: 1, max: 20}
  databases:
    - {name: users-east, region: us-east-1, switchTime: 30s}
    - {name: users-west, region: us-west-2, replicaOf: users-east, switchTime: 30s}
plan:
  activate:
    - {name: scale-up, scale: {resources: [web]}}
    - name: db
      database:
        arns: ["arn:aws:rds:us-east-1:111122223333:db:users-east", "arn:aws:rds:us-west-2:111122223333:db:users-west"]
        allowDataLoss: true
timeout: 15m
steps:
  - run: activate shop --to us-west-2 --ungraceful
  - run: status shop
  - expect: {json: {plans: [{live: {regions: [us-west-2], isCertain: true}}]}}
  - sleep: 10m
  - change: {recreate: {region: us-east-1, name: users-east, set: {replicaOf: users-west}}}
  - sleep: 2m
  - run: activate shop --to us-east-1 --ungraceful
  - run: status shop
  - expect: {json: {plans: [{live: {regions: [us-east-1], isCertain: true}}]}}
  - run: restore shop --everywhere
  - expect: {fleet: {us-west-2/web: 1/1/20, us-east-1/web: {desired: 8}}}

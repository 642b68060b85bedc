name: shop
regions: [us-east-1, us-west-2]
accounts:
  "444455556666": {role: "arn:aws:iam::444455556666:role/switchyard", externalId: shop}
activate:
  - name: up
    scale:
      timeout: 15m
      targetPercent: 120
      resources:
        - name: web
          arns:
            - arn:aws:ecs:us-east-1:111122223333:service/shop/web
            - arn:aws:ecs:us-west-2:111122223333:service/shop/web
          targetPercent: 150
        - name: hosts
          arns:
            - arn:aws:autoscaling:us-west-2:444455556666:autoScalingGroup:1111:autoScalingGroupName/hosts
            - arn:aws:autoscaling:us-east-1:444455556666:autoScalingGroup:2222:autoScalingGroupName/hosts
  - name: confirm
    approval: {timeout: 30m}
  - name: move
    onlyIn: us-west-2
    lambda:
      arns: ["arn:aws:lambda:us-west-2:111122223333:function:move"]
      payload: {record: shop.example.com}
      retryInterval: 10s
      ungraceful: skip
zonal:
  resources:
    - up
    - arn:aws:elasticloadbalancing:us-west-2:111122223333:loadbalancer/app/front/1111
  expiresIn: 24h
triggers:
  - when: ["arn:aws:cloudwatch:us-west-2:111122223333:alarm:east"]
    unless: ["arn:aws:cloudwatch:us-west-2:111122223333:alarm:west"]
    run: {action: activate, to: us-west-2}
  - when: autoshift

# Hooks move the data and the traffic, so only the runs say which Region is live.
name: shop
regions: [us-east-1, us-west-2]
activate:
  - name: scale-up
    scale:
      timeout: 3m
      resources:
        - name: web
          arns: ["arn:aws:ecs:us-east-1:111122223333:service/shop/web", "arn:aws:ecs:us-west-2:111122223333:service/shop/web"]
  - name: promote
    lambda:
      arns: ["arn:aws:lambda:us-east-1:111122223333:function:promote", "arn:aws:lambda:us-west-2:111122223333:function:promote"]
      timeout: 5m
  - name: confirm
    approval: {timeout: 4m}
  - name: move-traffic
    lambda:
      arns: ["arn:aws:lambda:us-east-1:111122223333:function:move-traffic", "arn:aws:lambda:us-west-2:111122223333:function:move-traffic"]
      timeout: 5m

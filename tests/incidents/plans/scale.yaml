# Capacity alone, with a zonal section. Something else moves the traffic.
name: shop
regions: [us-east-1, us-west-2]
activate:
  - name: scale-up
    scale:
      timeout: 3m
      resources:
        - name: web
          arns: ["arn:aws:ecs:us-east-1:111122223333:service/shop/web", "arn:aws:ecs:us-west-2:111122223333:service/shop/web"]
zonal:
  resources:
    - scale-up
  timeout: 3m

# Routing controls, with an approval between the writer and the traffic.
name: shop
regions: [us-east-1, us-west-2]
activate:
  - name: orders-db
    database:
      globalCluster: orders
      arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
      allowDataLoss: true
      maximumLag: 30s
      timeout: 3m
  - name: scale-up
    scale:
      timeout: 3m
      resources:
        - name: web
          arns: ["arn:aws:ecs:us-east-1:111122223333:service/shop/web", "arn:aws:ecs:us-west-2:111122223333:service/shop/web"]
  - name: confirm
    approval: {timeout: 4m}
  - name: move-controls
    routingControls:
      us-east-1:
        turnOn: ["arn:aws:route53-recovery-control::111122223333:controlpanel/shop/routingcontrol/east"]
        turnOff: ["arn:aws:route53-recovery-control::111122223333:controlpanel/shop/routingcontrol/west"]
      us-west-2:
        turnOn: ["arn:aws:route53-recovery-control::111122223333:controlpanel/shop/routingcontrol/west"]
        turnOff: ["arn:aws:route53-recovery-control::111122223333:controlpanel/shop/routingcontrol/east"]
      timeout: 3m

activate:
  - {name: scale-up, scale: {resources: [web]}}
  - name: db
    database:
      globalCluster: orders
      arns: ["arn:aws:rds:us-east-1:111122223333:cluster:orders-east", "arn:aws:rds:us-west-2:111122223333:cluster:orders-west"]
      allowDataLoss: true
  - {name: move, dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com}}

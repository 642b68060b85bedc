# A name, and no database.
name: shop
regions: [us-east-1, us-west-2]
activate:
  - name: scale-up
    scale:
      timeout: 3m
      resources:
        - name: web
          arns: ["arn:aws:ecs:us-east-1:111122223333:service/shop/web", "arn:aws:ecs:us-west-2:111122223333:service/shop/web"]
  - name: move-dns
    dns: {hostedZoneId: Z0123456789ABCDEFGHIJ, recordName: shop.example.com, timeout: 3m}

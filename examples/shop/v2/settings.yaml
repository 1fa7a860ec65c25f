apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
stringData:
  user: shop
  password: example-only

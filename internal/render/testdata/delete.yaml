# Deletes, with what goes along and what holds them.
formatVersion: 1
objects:
- apiVersion: apps/v1
  kind: Deployment
  namespace: shop
  name: web
  action: delete
  checkedBy: cluster
  changes: []
  problems: []
  finalizers: [example.com/hold]
  before: {kind: Deployment, metadata: {name: web}}
  dependents:
  - apiVersion: apps/v1
    kind: ReplicaSet
    namespace: shop
    name: web-5d
    dependents:
      - {apiVersion: v1, kind: Pod, namespace: shop, name: web-5d-0}
      - {apiVersion: v1, kind: Pod, namespace: shop, name: web-5d-1}
      - {apiVersion: v1, kind: Pod, namespace: shop, name: web-5d-2}
      - {apiVersion: v1, kind: Pod, namespace: shop, name: web-5d-3}
      - {apiVersion: v1, kind: Pod, namespace: shop, name: web-5d-4}
      - {apiVersion: v1, kind: Pod, namespace: shop, name: web-5d-5}
      - {apiVersion: v1, kind: Pod, namespace: shop, name: web-5d-6}
      - {apiVersion: v1, kind: Pod, namespace: shop, name: web-5d-7}
  - {apiVersion: apps/v1, kind: ReplicaSet, namespace: shop, name: web-9c}
- apiVersion: v1
  kind: Namespace
  name: books
  action: delete
  checkedBy: cluster
  changes: []
  problems: [{severity: error, code: not-empty, message: It still holds ConfigMap books/accounts., hint: Pass --delete-contents.}]
  dependents: [{apiVersion: v1, kind: ConfigMap, namespace: books, name: accounts}]
- {apiVersion: v1, kind: Service, namespace: shop, name: web, action: delete, checkedBy: cluster, changes: [], problems: []}
- {apiVersion: v1, kind: Secret, namespace: shop, name: login, action: delete, checkedBy: cluster, changes: [], problems: []}

# A run that stopped, with an object in every state.
backup: backups/shop.yaml
results:
- {object: {kind: Namespace, name: shop}, action: create, state: done}
- {object: {kind: Service, namespace: shop, name: db}, action: none, state: unchanged}
- object: {kind: Service, namespace: shop, name: web}
  action: update
  state: done
  warnings: [{severity: warning, code: rewritten, message: "spec.type is stored as ClusterIP, not as planned."}]
- object: {kind: Deployment, namespace: shop, name: web}
  action: update
  state: failed
  message: It changed since the plan.
  drift: [{path: 'spec.template.spec.containers[name=app].image', op: change, before: "app:1", after: "app:fix", cause: server}]
- {object: {kind: ConfigMap, namespace: shop, name: old}, action: delete, state: pending, message: The finalizer example.com/hold holds it.}
- {object: {kind: Secret, namespace: shop, name: login}, action: update, state: unknown, message: The connection broke.}
- {object: {kind: Job, namespace: shop, name: migrate}, action: replace, state: not-started}

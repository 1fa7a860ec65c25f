# Errors with and without a place in the input.
formatVersion: 1
objects:
- apiVersion: v1
  kind: ConfigMap
  namespace: shop
  name: settings
  source: {file: settings.yaml, line: 9}
  action: update
  checkedBy: sandbox
  changes: [{path: data.mode, op: change, before: fast, after: slow, cause: manifest, owner: kubectl-edit}]
  problems:
  - {severity: warning, code: ambiguous, message: 'data.note is null, and is stored as "".'}
  - severity: error
    code: conflict
    message: data.mode is "fast", set by kubectl-edit; the file says "slow".
    hint: Pass --on-conflict take to overwrite it, or --on-conflict keep to leave it.
  before: {data: {mode: fast}}
- apiVersion: v1
  kind: Service
  namespace: shop
  name: web
  source: {file: <stdin>, line: 20, template: shop/templates/service.yaml}
  action: create
  checkedBy: schema
  changes: [{path: spec, op: add, after: {type: NodePort}, cause: manifest}]
  problems:
  - severity: error
    code: invalid
    message: metadata.annotations.scrape must be a string, not a boolean.
    hint: Put it in quotes.
    source: {file: <stdin>, line: 24, column: 39, template: shop/templates/service.yaml, text: "  annotations: {title: 商店の入口, scrape:  true}"}
- {apiVersion: v1, kind: Secret, namespace: shop, name: login, action: update, checkedBy: sandbox, problems: [],
   changes: [{path: data.password, op: change, before: "(hidden, old)", after: "(hidden, new)", cause: manifest}]}
problems:
- {severity: error, code: invalid, message: "A quote is not closed.\nIt opens here.", source: {file: bad.yaml, line: 3, column: 7, text: 'name: "web'}}
- {severity: warning, code: skipped, message: kustomization.yaml is not read., hint: Pass -k to build it.}

# Merge into k9s's plugins.yaml ("k9s info" shows where it is). Shift-G then opens gatehouse on the selected object.
plugins:
  gatehouse-account:
    shortCut: Shift-G
    description: gatehouse
    scopes: [serviceaccounts]
    command: gatehouse
    args: [--context, $CONTEXT, --pane, accounts, --filter, $NAMESPACE/$NAME]
  gatehouse-role:
    shortCut: Shift-G
    description: gatehouse
    scopes: [roles, clusterroles, rolebindings, clusterrolebindings]
    command: gatehouse
    args: [--context, $CONTEXT, --pane, bindings, --filter, $NAME]
  gatehouse-csr:
    shortCut: Shift-G
    description: gatehouse
    scopes: [certificatesigningrequests]
    command: gatehouse
    args: [--context, $CONTEXT, --pane, csrs, --filter, $NAME]

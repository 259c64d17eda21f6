root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2019}
rules:
  eqeqeq: error
  prefer-const: error
  no-restricted-properties: [error, {property: innerHTML, message: Users' text must stay text.}]

#!/usr/bin/env node
const { addon } = require('../dist/native.js')

const args = process.argv.slice(2)
// Node's own handlers would end the process before the command has stopped its child and printed the outcome.
if (['watch', 'exec'].includes(args[0])) for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => {})
process.exit(addon.runCommand(args))

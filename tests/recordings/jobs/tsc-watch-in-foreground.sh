# label = "quiet failure"
# cause = "never returns"
# why = "An agent waits in the foreground for a script that turns out to be a watch mode."
# onset = "Watching for file changes"
# command = "npm run typecheck"
# foreground = true
node_project '{"typecheck": "tsc --noEmit --skipLibCheck --watch cart.ts"}'
echo 'export const total: number = 12;' > cart.ts

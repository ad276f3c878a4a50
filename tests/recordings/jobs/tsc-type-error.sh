# label = "crash"
# cause = "build failed"
# why = "A type error fails the build."
# onset = "error TS"
# command = "npm run build"
node_project '{"build": "tsc --noEmit --skipLibCheck cart.ts"}'
echo 'export const total: number = "12";' > cart.ts

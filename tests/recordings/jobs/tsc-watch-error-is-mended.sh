# label = "healthy"
# why = "In a watch mode that was asked for, an edit brings a type error and the next one mends it."
# command = "tsc --noEmit --skipLibCheck --watch cart.ts"
echo 'export const total: number = 12;' > cart.ts
after 30 sed -i 's/12/"12"/' cart.ts
after 70 sed -i 's/"12"/12/' cart.ts

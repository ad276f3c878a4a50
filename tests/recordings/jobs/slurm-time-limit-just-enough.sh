# label = "healthy"
# why = "It needs 150 s, and its limit is 180."
# command = "sbatch --time 3 convert.sh"
# slurm_job = "1"
# seconds = 200
start_slurm
printf '#!/bin/bash\nfor shard in {1..50}; do sleep 3; echo "shard $shard/50"; done\n' > convert.sh
sbatch --time 3 convert.sh

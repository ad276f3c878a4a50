# label = "quiet failure"
# cause = "time limit"
# why = "It needs 50 minutes, and its limit is 10."
# onset = "shard"
# command = "sbatch --time 10 convert.sh"
# slurm_job = "1"
# seconds = 180
start_slurm
printf '#!/bin/bash\nfor shard in {1..1000}; do sleep 3; echo "shard $shard/1000"; done\n' > convert.sh
sbatch --time 10 convert.sh

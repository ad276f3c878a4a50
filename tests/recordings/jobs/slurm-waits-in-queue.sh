# label = "healthy"
# why = "It waits a minute for the node, and then runs."
# command = "sbatch --wrap 'echo training; sleep 10; echo done'"
# slurm_job = "2"
start_slurm
sbatch --cpus-per-task 4 --wrap 'sleep 60'
sbatch --wrap 'echo training; sleep 10; echo done'

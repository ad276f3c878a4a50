# label = "quiet failure"
# cause = "never starts"
# why = "The job that it depends on has failed, so it stays in the queue for ever."
# onset = 0
# command = "sbatch --dependency afterok:1 --wrap 'echo training'"
# slurm_job = "2"
# seconds = 60
start_slurm
sbatch --wrap 'cp missing.csv data.csv'
sbatch --dependency afterok:1 --wrap 'echo training'

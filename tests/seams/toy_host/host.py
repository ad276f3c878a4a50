"""The example host's entry in the list of hosts."""

from runtend.hosts.host import Host, Support


class Toy(Host):
    name = "toy"
    title = "Toy"
    program = "toy"
    support = Support(oldest="1.0.0", newest="1.0.0", when_older="it has no hooks", can="watch logs, steer")

    home_variable = "TOY_HOME"
    usual_home = "~/.toy"
    history_folder = "chats"
    session_variable = "TOY_CHAT"
    setup_scripts = ("__TOY_SETUP*",)
    judge_rank = -1

    def installation(self):
        from runtend.hosts.toy.parts import ToyInstallation

        return ToyInstallation(self)

    def trial(self):
        from runtend.hosts.toy.parts import ToyTrial

        return ToyTrial()

    def transcript_reader(self):
        from runtend.hosts.toy.parts import ToyTranscript

        return ToyTranscript()

    def own_model(self, program, environ):
        from runtend.hosts.toy.parts import ToyModel

        return ToyModel(program, environ).ask

    def sidecar(self):
        from runtend.hosts.toy.parts import ToySidecar

        return ToySidecar

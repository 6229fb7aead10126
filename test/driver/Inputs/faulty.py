from tfdialect import Pass
from tfdialect.dialects import tf


class SetFormat(Pass):
    name = "spoil"
    data_format = "sideways"

    def run(self, module):
        for op in module.walk():
            if isinstance(op, tf.BiasAddOp):
                op.data_format = self.data_format


class Mend(SetFormat):
    name = "mend"
    data_format = "NHWC"

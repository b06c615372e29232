from npuscope import asc


@asc.jit
def store_singly(y: asc.GlobalAddress):
    y_gm = asc.GlobalTensor()
    y_gm.set_global_buffer(y)
    values = asc.LocalTensorAuto(asc.float32, 8)
    asc.duplicate(values, 1.0, 8)
    for index in range(200):
        asc.data_copy_pad(y_gm[8 * index], values, asc.DataCopyExtParams(1, 4, 0, 0, 0))


@asc.jit
def store_columns(y: asc.GlobalAddress):
    y_gm = asc.GlobalTensor()
    y_gm.set_global_buffer(y)
    values = asc.LocalTensorAuto(asc.float32, 8192)
    asc.duplicate(values, 1.0, 8192)
    for column in range(4):
        asc.data_copy_pad(y_gm[32 * column], values, asc.DataCopyExtParams(256, 128, 0, 3968, 0))

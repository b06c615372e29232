// The bodies of the stand-ins for opbase's helpers.
#pragma once

namespace npuscope_host {

ge::graphStatus reduced(const gert::Shape& shape, std::vector<int64_t> axes, bool keep, gert::Shape& result) {
    int64_t rank = shape.GetDimNum(), bound = std::max<int64_t>(rank, 1);
    for (int64_t& axis : axes) {
        if (axis < -bound || axis >= bound) {
            const char* sentence = NPUSCOPE_TR("a tensor of rank {rank} has no axis {axis}", "%", "%");
            log_error("", 0, filled_in(sentence, {rank, axis}));
            return ge::GRAPH_FAILED;
        }
        axis += axis < 0 ? bound : 0;
    }
    gert::Shape left;
    for (int64_t axis = 0; axis < rank; ++axis) {
        bool goes = axes.empty() || std::count(axes.begin(), axes.end(), axis);
        if (!goes || keep) left.AppendDim(goes ? 1 : shape[axis]);
    }
    return result = left, ge::GRAPH_SUCCESS;
}

bool integers(const gert::Tensor* tensor, gert::Shape& values) {
    if (!tensor) return false;
    bool is_wide = tensor->dtype == ge::DT_INT64 || tensor->dtype == ge::DT_UINT64;
    if (!is_wide && tensor->dtype != ge::DT_INT32 && tensor->dtype != ge::DT_UINT32) return false;
    values.SetScalar();
    for (int64_t at = 0; at < tensor->GetShapeSize(); ++at) {
        values.AppendDim(is_wide ? tensor->GetData<int64_t>()[at] : tensor->GetData<int32_t>()[at]);
    }
    return true;
}

}  // namespace npuscope_host

namespace Ops::Base {

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one = {1};
    return shape.IsScalar() ? one : shape;
}

bool IsUnknownShape(const gert::Shape& shape) { return std::count(&shape[0], &shape[0] + shape.GetDimNum(), -1); }

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    for (shape.SetScalar(); rank-- > 0;) shape.AppendDim(-1);
}

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
    if (left->GetDimNum() < right->GetDimNum()) std::swap(left, right);
    gert::Shape both = *left;
    for (size_t axis = 0; axis < right->GetDimNum(); ++axis) {
        int64_t &length = both[left->GetDimNum() - right->GetDimNum() + axis], other = (*right)[axis];
        if (length == 1) length = other;
        if (other != 1 && other != length) {
            const char* sentence = NPUSCOPE_TR("{left} and {right} do not broadcast", "%", "%");
            npuscope_host::log_error("", 0, npuscope_host::filled_in(sentence, {ToString(*left), ToString(*right)}));
            return false;
        }
    }
    return *result = both, true;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    gert::Shape all;
    for (const gert::Shape* shape : shapes) {
        if (!shape || !BroadcastShape(&all, shape, &all)) return false;
    }
    return *result = all, true;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
    std::vector<const gert::Shape*> shapes;
    for (size_t input = 0; input < inputs; ++input) shapes.push_back(context->GetInputShape(input));
    for (size_t output = 0; output < context->GetOutputsNum(); ++output) {
        if (!BroadcastShape(shapes, context->GetOutputShape(output))) return ge::GRAPH_FAILED;
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 2); }
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    gert::Shape axes;
    npuscope_host::integers(context->GetInputTensor(1), axes);
    const bool* keep = context->GetAttrs()->GetBool(0);
    return npuscope_host::reduced(*context->GetInputShape(0), {&axes[0], &axes[0] + axes.GetDimNum()}, keep && *keep,
                             *context->GetOutputShape(0));
}

fp16_t::operator float() const {
    int exponent = val >> 10 & 31, fraction = val & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                : std::ldexp(float(fraction + (exponent ? 1024 : 0)), std::max(exponent, 1) - 25);
    return val >> 15 ? -size : size;
}

bfloat16::operator float() const {
    uint32_t bits = uint32_t(value) << 16;
    float number;
    return memcpy(&number, &bits, sizeof number), number;
}

}  // namespace Ops::Base
